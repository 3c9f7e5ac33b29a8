//! Small changes to the text of a function. Some leave it invalid, and some leave it the same function.

use fastrand::Rng;

/// A word, and one to write in its place.
const SLIPS: [(&str, &str); 18] = [
    ("addi", "subi"),
    ("addf", "subf"),
    ("xori", "ori"),
    ("maxsi", "minsi"),
    ("minsi", "minui"),
    ("maxui", "maxsi"),
    ("<add>", "<mul>"),
    ("slt", "sle"),
    ("slt", "ult"),
    ("for unsigned", "for"),
    ("floordiv", "ceildiv"),
    ("ceildiv", "floordiv"),
    ("affine.min", "affine.max"),
    ("affine.max", "affine.min"),
    (">= 0", "== 0"),
    ("true", "false"),
    ("d0, d1)>", "d1, d0)>"),
    ("#0", "#1"),
];

/// Where each word of `line` is that `fits`.
fn words(line: &str, fits: impl Fn(&str) -> bool) -> Vec<std::ops::Range<usize>> {
    let all = line.split(|it: char| !it.is_alphanumeric() && !"%_#.".contains(it));
    let start = |word: &str| word.as_ptr().addr() - line.as_ptr().addr();
    all.filter(|word| fits(word)).map(|word| start(word)..start(word) + word.len()).collect()
}

/// Changes a number, a word or an operand, removes an op that has no result, or swaps two ops.
fn change(lines: &mut Vec<String>, rng: &mut Rng) -> Option<()> {
    let at = rng.usize(1..lines.len() - 1);
    let (line, is_name) = (lines[at].clone(), |word: &str| word.starts_with('%'));
    let is_whole_op = |line: &str| !line.contains(['{', '}', '^']) && !line.contains("return");
    match rng.u8(..6) {
        0 => {
            let place = rng.choice(words(&line, |word| word.parse::<u8>().is_ok()))?;
            let number: u16 = line[place.clone()].parse().ok()?;
            let number = if number > 0 && rng.bool() { number - 1 } else { number + 1 };
            lines[at].replace_range(place, &number.to_string());
        }
        1 | 2 => {
            let (from, to) =
                rng.choice(Vec::from_iter(SLIPS.iter().filter(|it| line.contains(it.0))))?;
            lines[at] = line.replacen(from, to, 1);
        }
        3 => {
            let defined = line.find(" = ").unwrap_or(0);
            let place = rng.choice(words(&line, is_name)).filter(|it| it.start > defined)?;
            let earlier = lines[rng.usize(..=at)].clone();
            lines[at].replace_range(place, &earlier[rng.choice(words(&earlier, is_name))?]);
        }
        4 if is_whole_op(&line) && !line.contains(" = ") => drop(lines.remove(at)),
        5 if is_whole_op(&line) && is_whole_op(&lines[at + 1]) && !line.contains("constant") => {
            lines.swap(at, at + 1);
        }
        _ => return None,
    }
    Some(())
}

pub fn of(function: &str, rng: &mut Rng) -> Option<String> {
    (0..20).find_map(|_| {
        let mut lines: Vec<_> = function.split_inclusive('\n').map(str::to_owned).collect();
        change(&mut lines, rng)?;
        Some(lines.concat()).filter(|mutant| mutant != function)
    })
}
