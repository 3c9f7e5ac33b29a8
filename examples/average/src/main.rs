//! Defines an op and a rule, and runs its pass and a built-in one on an expression built in Rust.

use plumb::{Error, Pass, Plumb};

fn main() -> Result<(), Error> {
    let plumb = Plumb::new().with_rules(plumb::rules!("rules"))?;

    let mut f = plumb.function("blend");
    let (light, dark) = (f.integer(200, "i16")?, f.integer(101, "i16")?);
    let average = f.op("pixel.average", &[light, dark])?;
    let mut module = f.finish(&[average])?;

    module.run(&Pass::new("lower-pixel"))?;
    println!("{module}");

    module.run(&Pass::new("canonicalize"))?;
    let constants: Vec<_> = module.ops().into_iter().filter_map(|op| op.integers()).collect();
    println!("the average is {:?}", constants.concat());
    Ok(())
}
