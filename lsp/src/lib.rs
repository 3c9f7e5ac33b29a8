//! The language server for `.rules` files.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod event;
mod names;
mod positions;
mod proofs;
mod server;

use event::Event;
use lsp_server::Connection;
use lsp_types as lsp;
use server::Server;
use std::sync::mpsc;

/// Serves one client on standard input and output. Says whether it asked to shut down before it left.
pub fn serve() -> Result<bool, String> {
    let (connection, threads) = Connection::stdio();
    let capabilities = serde_json::json!(capabilities());
    connection.initialize(capabilities).map_err(|error| error.to_string())?;
    let Connection { sender, receiver } = connection;
    let (events, inbox) = mpsc::channel();
    let from_client = events.clone();
    std::thread::spawn(move || {
        let all = receiver.into_iter().map(Event::Client).chain([Event::Disconnected]);
        all.map(|event| from_client.send(event)).all(|sent| sent.is_ok())
    });
    let send = Box::new(move |message| drop(sender.send(message)));
    let is_clean = Server::new(send, proofs::Worker::start(events)).run(&inbox);
    threads.join().map_err(|error| error.to_string())?;
    Ok(is_clean)
}

fn capabilities() -> lsp::ServerCapabilities {
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(lsp::OneOf::Left(true)),
        document_formatting_provider: Some(lsp::OneOf::Left(true)),
        code_action_provider: Some(true.into()),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: Some(vec![".".into()]),
            ..Default::default()
        }),
        ..Default::default()
    }
}
