//! The language server, as a process, over the real protocol.

use crate::PLUMB;
use lsp_server::{Message, Notification, Request, Response};
use plumb_testkit::Folder;
use serde_json::{Value, json};
use std::io::BufReader;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

const FILE: &str = "rules/é 1.rules";

struct Client {
    project: Folder,
    server: Child,
    inbox: mpsc::Receiver<Message>,
    uri: String,
}

impl Client {
    /// Opens `text` in a project whose other file defines `d.twice`. On disk it is empty.
    fn open(text: &str) -> Client {
        let project = Folder::with_rules(
            "dialect d {\n  /// Doubles.\n  op twice(a: T) -> T  for T: i8 { value a + a }\n}\n",
        );
        project.write(FILE, "");
        let mut command = Command::new(PLUMB);
        command.arg("lsp").env("XDG_CACHE_HOME", project.path("cache"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, inbox)) =
            (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).unwrap())
                .try_for_each(|it| sender.send(it))
                .is_ok()
        });
        let uri = format!("file://{}/rules/%C3%A9%201.rules", project.root().display());
        let mut client = Client { project, server, inbox, uri };
        assert_eq!(
            client.ask("initialize", json!({"capabilities": {}}))["capabilities"]["hoverProvider"],
            true
        );
        client.tell("initialized", json!({}));
        let document =
            json!({"uri": client.uri, "languageId": "plumb", "version": 1, "text": text});
        client.tell("textDocument/didOpen", json!({"textDocument": document}));
        client
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    fn change(&mut self, text: &str) {
        let params = json!({"textDocument": {"uri": self.uri, "version": 2}, "contentChanges": [{"text": text}]});
        self.tell("textDocument/didChange", params);
    }

    fn wait<T>(&self, pick: impl Fn(Message) -> Option<T>) -> T {
        let next =
            || self.inbox.recv_timeout(Duration::from_secs(120)).expect("the server answers");
        std::iter::repeat_with(next).find_map(pick).unwrap()
    }

    fn response(&mut self, method: &str, params: Value) -> Response {
        self.send(Request::new(1.into(), method.into(), params).into());
        self.wait(|message| if let Message::Response(it) = message { Some(it) } else { None })
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.response(method, params).response_result.unwrap()
    }

    fn ask_at(&mut self, method: &str, line: u32, character: u32) -> Value {
        let at = json!({"line": line, "character": character});
        let params = json!({
            "textDocument": {"uri": self.uri}, "position": at, "range": {"start": at, "end": at},
            "context": {"diagnostics": []}, "options": {"tabSize": 2, "insertSpaces": true},
        });
        self.ask(&format!("textDocument/{method}"), params)
    }

    /// The next diagnostics of the open file that number `count`.
    fn diagnostics(&self, count: usize) -> Value {
        self.wait(|message| match message {
            Message::Notification(Notification { params, .. }) if params["uri"] == self.uri => {
                Some(params["diagnostics"].clone())
                    .filter(|all| all.as_array().unwrap().len() == count)
            }
            _ => None,
        })
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

#[test]
fn errors_follow_the_unsaved_text_in_utf16() {
    let mut client = Client::open("assume a \"😀\"  pass p { rule r { d.twise(x) => x } }");
    let error = &client.diagnostics(1)[0];
    assert_eq!(error["message"], "there is no op `d.twise`\nhelp: did you mean `d.twice`?");
    assert_eq!(error["range"]["start"], json!({"line": 0, "character": 33}));
    client.change("pass p { rule r { d.twice(x) => x } }");
    client.diagnostics(0);
}

#[test]
fn saving_shows_a_counterexample_and_offers_its_repair() {
    let mut client = Client::open("");
    client
        .change("pass p {\n  rule r { arith.muli(x: i8, const c) => arith.shli(x, log2(c)) }\n}\n");
    client.tell("textDocument/didSave", json!({"textDocument": {"uri": client.uri}}));
    let message = client.diagnostics(1)[0]["message"].to_string();
    assert!(message.contains("refuted: p/r") && message.contains("given"), "{message}");
    let actions = client.ask_at("codeAction", 1, 7);
    let edit = &actions[0]["edit"]["changes"][&client.uri][0];
    assert_eq!(
        (&edit["newText"], &edit["range"]["start"]["character"]),
        (&json!("  if is_pow2(c)"), &json!(63))
    );
    assert!(!client.project.path("rules.lock").exists());
}

#[test]
fn closing_another_file_keeps_a_counterexample() {
    let mut client = Client::open("pass p { rule r { d.twice(x) => x } }");
    let other = json!({"uri": client.uri.replace("%C3%A9%201", "other"), "text": ""});
    for method in ["textDocument/didOpen", "textDocument/didClose"] {
        client.diagnostics(1);
        client.tell(method, json!({"textDocument": other}));
        client.diagnostics(0);
    }
    client.diagnostics(1);
}

#[test]
fn names_lead_to_their_definitions() {
    let mut client = Client::open("pass p {\n  rule r { d.twice(x) => arith.addi(x, x) }\n}\n");
    let hover = client.ask_at("hover", 1, 14)["contents"]["value"].to_string();
    assert!(hover.contains("value a + a") && hover.contains("Doubles."), "{hover}");
    let own = client.ask_at("definition", 1, 14);
    assert!(own["uri"].as_str().unwrap().ends_with("/rules/main.rules"));
    assert_eq!(own["range"]["start"], json!({"line": 2, "character": 5}));
    let built_in = client.ask_at("definition", 1, 30);
    let text =
        std::fs::read_to_string(&built_in["uri"].as_str().unwrap()["file://".len()..]).unwrap();
    let line = built_in["range"]["start"]["line"].as_u64().unwrap() as usize;
    assert!(text.lines().nth(line).unwrap().contains("op addi("));
    assert_eq!(client.ask_at("hover", 99, 99), Value::Null);
}

#[test]
fn types_and_lemmas_have_definitions_too() {
    let mut client = Client::open(
        "dialect e { type t(n: i8) { storage i8 }  op f(a: T) -> T  for T: e.t { value a } }
lemma same(x) { x == x }
pass p { rule r { d.twice(x) => arith.addi(x, x)  using same(x) } }",
    );
    let hover = client.ask_at("hover", 0, 67)["contents"]["value"].to_string();
    assert!(hover.contains("type t(n: i8) { storage i8 }"), "{hover}");
    let lemma = client.ask_at("definition", 2, 57);
    assert_eq!(lemma["range"]["start"], json!({"line": 1, "character": 6}));
    let offered = client.ask_at("completion", 0, 68).to_string();
    assert!(offered.contains(r#""label":"e.t""#), "{offered}");
}

#[test]
fn completion_works_in_unfinished_text() {
    let mut client = Client::open("pass p { rule r { d.\narith.addi[n");
    let mut labels = |line, character| {
        let items = client.ask_at("completion", line, character);
        Vec::from_iter(items.as_array().unwrap().iter().map(|item| item["label"].clone()))
    };
    assert_eq!(labels(0, 20), ["d.twice"]);
    assert_eq!(labels(1, 12), ["nsw", "nuw"]);
    assert!(labels(0, 18).contains(&json!("is_pow2")));
}

#[test]
fn it_formats_survives_bad_requests_and_shuts_down() {
    let mut client = Client::open("fn f( x )=x");
    assert_eq!(client.ask_at("formatting", 0, 0)[0]["newText"], "fn f(x) = x\n");
    client.tell("textDocument/didChange", json!(7));
    assert_eq!(
        client.response("textDocument/hover", json!({})).response_result.unwrap_err().code,
        -32602
    );
    assert_eq!(client.response("unknown", json!({})).response_result.unwrap_err().code, -32601);
    assert_eq!(client.ask("shutdown", Value::Null), Value::Null);
    client.tell("exit", Value::Null);
    assert!(client.server.wait().unwrap().success());
}
