//! Running a pass only inside certain ops, as a nested pass pipeline asks.

use plumb_ir::{Block, Body, Op, Piece, Region, Symbol};
use plumb_mlir::Enclosing;

/// Rewrites a body, given the target attributes of the ops around it.
pub type RunPass<'a> = dyn FnMut(&mut Body, &[(Symbol, Symbol)]) + 'a;

/// The target attributes of the enclosing ops, outermost first.
type Targets = Vec<(Symbol, Symbol)>;

fn matches(anchor: &str, name: Symbol) -> bool {
    anchor == "any" || anchor == name.as_str()
}

/// Calls `pass` on each part of `body` that `anchor` selects. An anchor is a path of op names from the
/// file's outermost module down, and `enclosing` is the part of such a path that lies above `body`.
pub fn within_anchor(
    body: &mut Body,
    enclosing: &[Enclosing],
    anchor: &[String],
    pass: &mut RunPass<'_>,
) {
    if !anchor.iter().zip(enclosing).all(|(anchor, op)| matches(anchor, op.name)) {
        return;
    }
    let mut targets: Targets =
        enclosing.iter().flat_map(|op| op.target_attributes.clone()).collect();
    match anchor.get(enclosing.len()..) {
        None | Some([]) => pass(body, &targets),
        Some(path) => {
            let mut region = std::mem::take(&mut body.region);
            descend(body, &mut region, path, &mut targets, pass);
            body.region = region;
        }
    }
}

/// `body` lends its values to each selected op in turn, and holds that op alone meanwhile.
fn descend(
    body: &mut Body,
    region: &mut Region,
    path: &[String],
    targets: &mut Targets,
    pass: &mut RunPass<'_>,
) {
    for block in &mut region.blocks {
        for mut op in std::mem::take(&mut block.ops) {
            match &mut op {
                // Passes run on isolated ops only; one with results could be removed as unused.
                Op::Foreign(found) if matches(&path[0], found.name) && found.results.is_empty() => {
                    if path.len() == 1 {
                        body.region.blocks = vec![Block { ops: vec![op], ..Block::default() }];
                        pass(body, targets);
                        block.ops.extend(body.region.blocks.drain(..).flat_map(|block| block.ops));
                        continue;
                    }
                    let outer = targets.len();
                    targets.extend(&found.target_attributes);
                    for piece in &mut found.pieces {
                        if let Piece::Region(region) = piece {
                            descend(body, region, &path[1..], targets, pass);
                        }
                    }
                    targets.truncate(outer);
                }
                _ => {}
            }
            block.ops.push(op);
        }
    }
}
