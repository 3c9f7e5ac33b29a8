//! Reduced ordered binary decision diagrams, in which equal functions are one edge.

/// A boolean function: a node's index, doubled, plus one if it is complemented.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge(u32);

pub(super) const FALSE: Edge = Edge(0);
pub(super) const TRUE: Edge = Edge(1);

impl Edge {
    pub fn of(value: bool) -> Edge {
        Edge(value.into())
    }

    fn is_complemented(self) -> bool {
        self.0 & 1 == 1
    }

    fn flip_if(self, flip: bool) -> Edge {
        Edge(self.0 ^ u32::from(flip))
    }
}

impl std::ops::Not for Edge {
    type Output = Edge;

    fn not(self) -> Edge {
        self.flip_if(true)
    }
}

/// `low` is never complemented.
#[derive(Clone, Copy, PartialEq)]
struct Node {
    level: u32,
    low: Edge,
    high: Edge,
}

/// The work allowed has been done.
pub(super) struct Exhausted;

pub(super) struct Diagram {
    nodes: Vec<Node>,
    /// Each node's hash and index, by hash, with linear probing. Index zero is an empty slot.
    unique: Vec<[u32; 2]>,
    /// Recent choices by hash: the three operands, and the result.
    recent: Vec<[Edge; 4]>,
    steps_left: u64,
}

#[inline(always)]
fn hash(a: u32, b: u32, c: u32) -> u32 {
    let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed.rotate_left(29) ^ u64::from(c)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (mixed >> 32) as u32
}

#[inline(always)]
fn slot(a: u32, b: u32, c: u32, slots: usize) -> usize {
    hash(a, b, c) as usize & (slots - 1)
}

impl Diagram {
    pub fn new(steps: u64) -> Diagram {
        Diagram {
            nodes: vec![Node { level: u32::MAX, low: FALSE, high: FALSE }],
            unique: vec![[0; 2]; 1 << 11],
            recent: vec![[FALSE; 4]; 1 << 10],
            steps_left: steps,
        }
    }

    /// The variable at `level`, where level zero is tested first.
    pub fn var(&mut self, level: u32) -> Edge {
        self.node(level, FALSE, TRUE)
    }

    fn node(&mut self, level: u32, low: Edge, high: Edge) -> Edge {
        if low == high {
            return low;
        }
        let flip = low.is_complemented();
        let node = Node { level, low: low.flip_if(flip), high: high.flip_if(flip) };
        let (hash, last) = (hash(node.low.0, node.high.0, level), self.unique.len() - 1);
        let mut at = hash as usize & last;
        loop {
            match self.unique[at] {
                [_, 0] => break,
                [same, index] if same == hash && self.nodes[index as usize] == node => {
                    return Edge(index << 1).flip_if(flip);
                }
                _ => at = (at + 1) & last,
            }
        }
        let index = self.nodes.len() as u32;
        self.unique[at] = [hash, index];
        self.nodes.push(node);
        if self.nodes.len() * 2 > self.unique.len() {
            self.grow();
        }
        Edge(index << 1).flip_if(flip)
    }

    fn grow(&mut self) {
        let last = self.unique.len() * 2 - 1;
        let old = std::mem::replace(&mut self.unique, vec![[0; 2]; last + 1]);
        for entry in old.into_iter().filter(|entry| entry[1] != 0) {
            let mut at = entry[0] as usize & last;
            while self.unique[at][1] != 0 {
                at = (at + 1) & last;
            }
            self.unique[at] = entry;
        }
        // Past the size of a processor's cache, a larger table costs more than it saves.
        let slots = self.unique.len() / 4;
        if slots > 1 << 17 || slots <= self.recent.len() {
            return;
        }
        for entry in std::mem::replace(&mut self.recent, vec![[FALSE; 4]; slots]) {
            self.recent[slot(entry[0].0, entry[1].0, entry[2].0, slots)] = entry;
        }
    }

    #[inline(always)]
    fn top(&self, edge: Edge) -> Node {
        let (node, flip) = (self.nodes[(edge.0 >> 1) as usize], edge.is_complemented());
        Node { level: node.level, low: node.low.flip_if(flip), high: node.high.flip_if(flip) }
    }

    /// `then` where `test` holds, or else `otherwise`.
    pub fn choose(&mut self, test: Edge, then: Edge, otherwise: Edge) -> Result<Edge, Exhausted> {
        let (mut test, mut then, mut otherwise) =
            if test.is_complemented() { (!test, otherwise, then) } else { (test, then, otherwise) };
        if test == FALSE {
            return Ok(otherwise);
        }
        if then.0 >> 1 == test.0 >> 1 {
            then = Edge::of(then == test);
        }
        if otherwise.0 >> 1 == test.0 >> 1 {
            otherwise = Edge::of(otherwise != test);
        }
        if then == otherwise {
            return Ok(then);
        }
        let flip = otherwise.is_complemented();
        (then, otherwise) = (then.flip_if(flip), otherwise.flip_if(flip));
        if (then, otherwise) == (TRUE, FALSE) {
            return Ok(test.flip_if(flip));
        }
        if otherwise == FALSE && !then.is_complemented() && then < test {
            (test, then) = (then, test);
        }
        let entry = self.recent[slot(test.0, then.0, otherwise.0, self.recent.len())];
        if entry[0] == test && entry[1] == then && entry[2] == otherwise {
            return Ok(entry[3].flip_if(flip));
        }
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Exhausted)?;
        let (a, b, c) = (self.top(test), self.top(then), self.top(otherwise));
        let level = a.level.min(b.level).min(c.level);
        let split =
            |edge, top: Node| if top.level == level { [top.low, top.high] } else { [edge; 2] };
        let (a, b, c) = (split(test, a), split(then, b), split(otherwise, c));
        let low = self.choose(a[0], b[0], c[0])?;
        let high = self.choose(a[1], b[1], c[1])?;
        let result = self.node(level, low, high);
        let at = slot(test.0, then.0, otherwise.0, self.recent.len());
        self.recent[at] = [test, then, otherwise, result];
        Ok(result.flip_if(flip))
    }

    pub fn and(&mut self, a: Edge, b: Edge) -> Result<Edge, Exhausted> {
        self.choose(a, b, FALSE)
    }

    pub fn or(&mut self, a: Edge, b: Edge) -> Result<Edge, Exhausted> {
        Ok(!self.and(!a, !b)?)
    }

    pub fn xor(&mut self, a: Edge, b: Edge) -> Result<Edge, Exhausted> {
        self.choose(a, !b, b)
    }

    /// The share of all assignments that make `edge` true.
    pub fn density(&self, edge: Edge) -> f64 {
        // Both polarities are kept, since a tiny share is lost in one minus its complement's.
        let mut shares = vec![0.0, 1.0];
        for node in self.nodes.iter().take((edge.0 >> 1) as usize + 1).skip(1) {
            for flip in [0, 1] {
                let share = |edge: Edge| shares[(edge.0 ^ flip) as usize];
                shares.push((share(node.low) + share(node.high)) / 2.0);
            }
        }
        shares[edge.0 as usize]
    }

    /// The levels that are set in the least assignment that makes `edge` true, if any does.
    pub fn least_solution(&self, mut edge: Edge) -> Option<Vec<u32>> {
        let mut set = Vec::new();
        while edge != TRUE {
            if edge == FALSE {
                return None;
            }
            let node = self.top(edge);
            edge = node.low;
            if edge == FALSE {
                set.push(node.level);
                edge = node.high;
            }
        }
        Some(set)
    }
}
