//! The .rules language: parser, checker, fingerprints and the lock file.
