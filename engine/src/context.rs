//! What has been worked out for each choice of target attributes that has been met.

use crate::fold::Folder;
use crate::guards::Guards;
use crate::platform::{Platform, TargetAttributes, overlaid};
use crate::run::PassRun;
use crate::saturate::Totals;
use plumb_ir::Symbol;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(crate) struct Context<'e> {
    attributes: TargetAttributes,
    pub platform: Rc<Platform>,
    pub guards: Guards<'e>,
    pub folder: Folder<'e>,
    pub totals: Totals<'e>,
}

#[derive(Default)]
pub(crate) struct Contexts<'e> {
    list: Vec<Context<'e>>,
    numbers: FxHashMap<TargetAttributes, usize>,
    /// The number of the one in force.
    pub number: usize,
}

impl<'e> Contexts<'e> {
    #[inline]
    pub fn current(&mut self) -> &mut Context<'e> {
        &mut self.list[self.number]
    }

    /// The number of the context inside ops that have these attributes, and stand in `outer`.
    pub fn inside(
        &mut self,
        run: PassRun<'e>,
        outer: Option<usize>,
        own: &[(Symbol, Symbol)],
    ) -> usize {
        let attributes = overlaid(outer.map_or(&[], |outer| &self.list[outer].attributes), own);
        *self.numbers.entry(attributes).or_insert_with_key(|attributes| {
            let platform = Rc::new(Platform::new(run, attributes));
            let (guards, folder) =
                (Guards::new(run, platform.clone()), Folder::new(run, platform.clone()));
            let (attributes, totals) = (attributes.clone(), Totals::new(run, platform.clone()));
            self.list.push(Context { attributes, platform, guards, folder, totals });
            self.list.len() - 1
        })
    }
}
