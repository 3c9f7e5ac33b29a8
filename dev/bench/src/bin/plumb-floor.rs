//! `plumb-floor BYTES INPUT -o OUTPUT` does what any rewriter must: it starts, reads the file, and writes so many bytes.

use std::fs::File;
use std::io::{self, Read, Write};

fn main() -> io::Result<()> {
    let [_, bytes, input, _, output] = &Vec::from_iter(std::env::args())[..] else {
        return Err(io::Error::other("usage: plumb-floor BYTES INPUT -o OUTPUT"));
    };
    let mut left: usize = bytes.parse().map_err(io::Error::other)?;
    let (mut input, mut output, mut buffer) =
        (File::open(input)?, File::create(output)?, [0; 1 << 16]);
    while input.read(&mut buffer)? > 0 {}
    while left > 0 {
        left -= output.write(&buffer[..left.min(buffer.len())])?;
    }
    Ok(())
}
