//! The few functions of Z3's C library that evaluate SMT-LIB text.
#![allow(unsafe_code)]

use super::locate::{self, MissingSolver};
use super::{Outcome, Script};
use crate::Undecided;
use std::ffi::{CStr, CString, OsStr, c_char, c_uint, c_void};
use std::path::PathBuf;
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

type Handle = *mut c_void;

pub(crate) struct Solver {
    make_config: unsafe extern "C" fn() -> Handle,
    delete_config: unsafe extern "C" fn(Handle),
    make_context: unsafe extern "C" fn(Handle) -> Handle,
    delete_context: unsafe extern "C" fn(Handle),
    set_error_handler: unsafe extern "C" fn(Handle, *const c_void),
    evaluate: unsafe extern "C" fn(Handle, *const c_char) -> *const c_char,
    interrupt: unsafe extern "C" fn(Handle),
    pub(super) version: [c_uint; 3],
    pub(super) path: PathBuf,
    _library: libloading::Library,
}

impl Solver {
    /// The library, which is found and opened once.
    pub fn get() -> Result<&'static Solver, MissingSolver> {
        static SOLVER: OnceLock<Result<Solver, MissingSolver>> = OnceLock::new();
        SOLVER.get_or_init(locate::find).as_ref().map_err(Clone::clone)
    }

    pub(super) fn open(path: &OsStr) -> Result<Solver, libloading::Error> {
        type Version = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint, *mut c_uint);
        // SAFETY: these are the signatures in z3_api.h, and the library outlives the pointers.
        unsafe {
            let library = libloading::Library::new(path)?;
            let [mut major, mut minor, mut build, mut revision] = [0; 4];
            library.get::<Version>(b"Z3_get_version")?(
                &mut major,
                &mut minor,
                &mut build,
                &mut revision,
            );
            let set_global: unsafe extern "C" fn(*const c_char, *const c_char) =
                *library.get(b"Z3_global_param_set")?;
            // Left on, Z3 would take over SIGINT while it solves.
            if [major, minor, build] >= locate::OLDEST {
                set_global(c"warning".as_ptr(), c"false".as_ptr());
                set_global(c"ctrl_c".as_ptr(), c"false".as_ptr());
            }
            Ok(Solver {
                make_config: *library.get(b"Z3_mk_config")?,
                delete_config: *library.get(b"Z3_del_config")?,
                make_context: *library.get(b"Z3_mk_context_rc")?,
                delete_context: *library.get(b"Z3_del_context")?,
                set_error_handler: *library.get(b"Z3_set_error_handler")?,
                evaluate: *library.get(b"Z3_eval_smtlib2_string")?,
                interrupt: *library.get(b"Z3_interrupt")?,
                version: [major, minor, build],
                path: path.into(),
                _library: library,
            })
        }
    }

    /// Solves in a fresh context, so that the outcome does not depend on what was solved before.
    pub fn run(
        &self,
        script: &Script,
        budget: u32,
        deadline: Option<Instant>,
    ) -> Result<Outcome, Undecided> {
        let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late() {
            return Err(Undecided::Timeout);
        }
        let context = Context::new(self);
        context.evaluate(&format!("(set-option :reproducible-resource-limit {budget})"));
        let reply = context.evaluate_until(&script.text, deadline);
        let failed = |reply: &str| Undecided::Solver(reply.lines().next().unwrap_or("").into());
        match reply.trim() {
            "unsat" => Ok(Outcome::Unsat),
            _ if is_late() => Err(Undecided::Timeout),
            "sat" => {
                let reply = context.evaluate(&script.model_request());
                script.read_model(&reply).map(Outcome::Sat).ok_or_else(|| failed(&reply))
            }
            "unknown" => Ok(Outcome::Unknown),
            reply if reply.contains("resource limit") || reply.contains("canceled") => {
                Ok(Outcome::Unknown)
            }
            reply => Err(failed(reply)),
        }
    }
}

struct Context<'a> {
    solver: &'a Solver,
    handle: Handle,
}

/// What another thread may do to a [`Context`].
struct Interrupter<'a>(&'a Context<'a>);

// SAFETY: `Z3_interrupt` is made to be called from another thread, and is all that this offers.
unsafe impl Send for Interrupter<'_> {}

impl Interrupter<'_> {
    fn interrupt(&self) {
        // SAFETY: the context is borrowed, so it is alive.
        unsafe { (self.0.solver.interrupt)(self.0.handle) }
    }
}

impl<'a> Context<'a> {
    fn new(solver: &'a Solver) -> Context<'a> {
        // SAFETY: a configuration is needed only to make the context. With no handler, errors are text.
        unsafe {
            let config = (solver.make_config)();
            let handle = (solver.make_context)(config);
            (solver.delete_config)(config);
            (solver.set_error_handler)(handle, std::ptr::null());
            Context { solver, handle }
        }
    }

    fn evaluate(&self, text: &str) -> String {
        let text = CString::new(text).expect("the encoders write no NUL");
        // SAFETY: the reply is a C string that lives until the context's next call, and is copied here.
        unsafe {
            let reply = (self.solver.evaluate)(self.handle, text.as_ptr());
            if reply.is_null() {
                String::new()
            } else {
                CStr::from_ptr(reply).to_string_lossy().into()
            }
        }
    }

    fn evaluate_until(&self, text: &str, deadline: Option<Instant>) -> String {
        let Some(deadline) = deadline else { return self.evaluate(text) };
        let (done, wait) = mpsc::channel::<()>();
        let interrupter = Interrupter(self);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                // Z3 forgets an interrupt that comes before it starts to search, so it is repeated.
                let mut pause = deadline.saturating_duration_since(Instant::now());
                while wait.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
                    interrupter.interrupt();
                    pause = Duration::from_millis(20);
                }
            });
            let reply = self.evaluate(text);
            drop(done);
            reply
        })
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { (self.solver.delete_context)(self.handle) }
    }
}
