//! The twin's verdict on a line's length, for a job of one record type.

use flatmill_core::problem::Kind;

use super::job::Job;
use super::reader::{Line, positions};
use super::values::SPACES;

/// Short lines are rare if fewer than one line in this many is short.
const RARE_ONE_IN: usize = 50;

fn length(job: &Job, line: &[u8]) -> usize {
    positions(job, line).len()
}

fn other_length(job: &Job, line: &[u8]) -> usize {
    if job.by_bytes || job.charset.is_wide() { job.charset.split(line).len() } else { line.len() }
}

fn ends_in_space(job: &Job, line: &[u8]) -> bool {
    job.charset.decode(line).ends_with(SPACES)
}

fn is_blank(job: &Job, line: &[u8]) -> bool {
    job.charset.decode(line).trim_matches(SPACES).is_empty()
}

fn boundaries(job: &Job) -> Vec<usize> {
    let fields = job.fields.iter().filter(|field| !field.ignore);
    fields.flat_map(|field| [field.offset, field.offset + field.width]).collect()
}

/// Whether a line has the length `wanted` only in the other unit, and either ends in a space or has a field that
/// shifts.
pub(super) fn is_right_in_other_unit(job: &Job, line: &[u8], wanted: usize) -> bool {
    let ascii = line.iter().take_while(|byte| byte.is_ascii()).count();
    let shifts = boundaries(job).iter().any(|&at| ascii < at && at < line.len());
    length(job, line) != wanted && other_length(job, line) == wanted && (shifts || ends_in_space(job, line))
}

/// The lines of an input that have one length, and how many are shorter or longer.
#[derive(Clone)]
struct LengthTally<'a> {
    usual: usize,
    same: Vec<&'a Line>,
    shorter: usize,
    longer: usize,
}

impl LengthTally<'_> {
    fn new<'a>(job: &Job, lines: &[&'a Line], usual: usize) -> LengthTally<'a> {
        let has_it = |line: &&Line| [length(job, &line.bytes), other_length(job, &line.bytes)].contains(&usual);
        let (same, others): (Vec<&Line>, Vec<&Line>) = lines.iter().copied().partition(has_it);
        let shorter = others.iter().filter(|line| length(job, &line.bytes) < usual && !line.unended).count();
        let longer = others.iter().filter(|line| length(job, &line.bytes) > usual).count();
        LengthTally { usual, same, shorter, longer }
    }

    /// By how many lines those of this length outnumber the others.
    fn margin(&self) -> isize {
        self.same.len() as isize - (self.shorter + self.longer) as isize
    }
}

/// The lengths that an input's lines have in common.
pub(super) struct Neighbours<'a> {
    /// The length that most lines have.
    own: Option<LengthTally<'a>>,
    /// The lengths that an input of only one or two lines is held to, less strictly.
    weak: Vec<LengthTally<'a>>,
}

impl<'a> Neighbours<'a> {
    /// `body` has the input's record lines that are not too long.
    pub(super) fn new(job: &Job, body: impl Iterator<Item = &'a Line>) -> Neighbours<'a> {
        let lines: Vec<&Line> = body.filter(|line| !is_blank(job, &line.bytes)).collect();
        if job.record_length.is_some() || lines.is_empty() {
            return Neighbours { own: None, weak: Vec::new() };
        }
        let commonest = |measure: fn(&Job, &[u8]) -> usize| {
            let lengths: Vec<_> = lines.iter().map(|line| measure(job, &line.bytes)).collect();
            let best = lengths.iter().max_by_key(|&one| (lengths.iter().filter(|&other| other == one).count(), one));
            LengthTally::new(job, &lines, *best.unwrap())
        };
        let layout = LengthTally::new(job, &lines, job.layout_end());
        let own_unit = commonest(length);
        let layout_holds = layout.margin() >= 0 && !layout.same.is_empty();
        if layout_holds && layout.same.len() >= own_unit.same.len() {
            return Neighbours { own: Some(layout), weak: Vec::new() };
        }
        let other_unit = commonest(other_length);
        let fills_layout = own_unit.margin() > 0 && own_unit.usual >= job.layout_end();
        let best = if other_unit.same.len() > own_unit.same.len() && !fills_layout { &other_unit } else { &own_unit };
        let own = (best.margin() > 0 && best.same.len() > 1).then(|| best.clone());
        let weak = [layout_holds.then_some(layout), (own_unit.margin() > 0).then_some(own_unit)];
        Neighbours { own, weak: weak.into_iter().flatten().filter(|_| lines.len() <= 2).collect() }
    }
}

/// The problem that a line has among the others.
pub(super) fn oddity(job: &Job, neighbours: &Neighbours<'_>, line: &Line) -> Option<Kind> {
    let found = length(job, &line.bytes);
    let is_own = neighbours.own.is_some();
    let nearest = neighbours.weak.iter().min_by_key(|tally| tally.usual.abs_diff(found));
    let tally =
        neighbours.own.as_ref().or(nearest).filter(|tally| tally.usual != found && !is_blank(job, &line.bytes))?;
    let usual = tally.usual;
    let all = tally.same.len() + tally.shorter + tally.longer;
    let spaced = tally.same.iter().filter(|line| ends_in_space(job, &line.bytes)).count();
    let is_padded = spaced > 0 && (spaced >= tally.longer || spaced > tally.same.len() - spaced);
    let difference_counts = is_own || usual.abs_diff(found) == 1;
    let is_cut = match is_own {
        true => line.unended && (is_padded || tally.same.len() == all),
        false => line.unended && is_padded && found < job.layout_end(),
    };
    let is_inside = !boundaries(job).contains(&found) || (is_padded && found + 1 == usual);
    let is_rare = all >= RARE_ONE_IN && tally.shorter * RARE_ONE_IN < all && is_inside;
    let is_odd = is_right_in_other_unit(job, &line.bytes, usual)
        || (found > usual && is_padded && difference_counts)
        || (found < usual && (is_cut || is_rare || (difference_counts && ends_in_space(job, &line.bytes))));
    is_odd.then_some(if found < usual { Kind::ShortLine } else { Kind::ExtraData })
}
