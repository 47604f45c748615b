//! A Jupyter notebook as text that can be edited, and the way back. Only the JSON of what was changed is written anew.

mod view;

use std::collections::HashSet;
use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Value, json};

use super::refusal::Refusal;
use crate::types::digest;
use view::Shown;

const EMPTY: &str = "{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n";

pub(crate) struct Notebook<'a> {
    /// The BOM, if there is one.
    mark: &'a str,
    json: &'a str,
    /// The list of cells, with its brackets.
    list: Range<usize>,
    cells: Vec<Cell>,
    /// From version 4.5 on, every cell has one.
    has_ids: bool,
}

struct Cell {
    shown: Shown,
    range: Range<usize>,
    source: Range<usize>,
    /// The lines of the source, each with its place. `None` where the source is one string.
    lines: Option<Vec<(String, Range<usize>)>>,
}

impl<'a> Notebook<'a> {
    pub fn is_named(path: &str) -> bool {
        path.ends_with(".ipynb")
    }

    /// A new notebook with the cells of `text`.
    pub fn of_text(text: &str) -> Result<Vec<u8>, Refusal> {
        Notebook::parse(EMPTY.as_bytes()).expect("the empty notebook is valid").with_text(text)
    }

    /// `None` for any other file, and for a notebook that is damaged or older than version 4.
    pub fn open(path: &str, bytes: &'a [u8]) -> Option<Self> {
        if Self::is_named(path) { Self::parse(bytes) } else { None }
    }

    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let (mark, json) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
        let whole: Value = serde_json::from_str(json).ok()?;
        let parsed = jsonc_parser::parse_to_ast(json, &CollectOptions::default(), &ParseOptions::default()).ok()?;
        let list = parsed.value.as_ref()?.as_object()?.get_array("cells")?;
        let cell = |(index, (node, value)): (usize, (&ast::Value<'_>, &Value))| {
            let source = &node.as_object()?.get("source")?.value;
            let line = |line: &ast::Value<'_>| Some((line.as_string_lit()?.value.to_string(), range_of(line)));
            let lines = source.as_array().map(|list| list.elements.iter().filter_map(line).collect());
            Some(Cell { shown: Shown::of(index + 1, value)?, range: range_of(node), source: range_of(source), lines })
        };
        let cells =
            list.elements.iter().zip(whole["cells"].as_array()?).enumerate().map(cell).collect::<Option<_>>()?;
        Some(Self { mark, json, list: range_of(list), cells, has_ids: whole["nbformat_minor"].as_u64() >= Some(5) })
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        self.cells.iter().for_each(|cell| cell.shown.write_to(&mut text));
        text
    }

    pub fn text_without_outputs(&self) -> String {
        self.cells.iter().map(|cell| cell.shown.without_output()).collect()
    }

    pub fn has_outputs(&self) -> bool {
        self.cells.iter().any(|cell| !cell.shown.output.is_empty())
    }

    /// The notebook that `text` stands for. A cell that was there before keeps its outputs and its metadata.
    pub fn with_text(&self, text: &str) -> Result<Vec<u8>, Refusal> {
        let shown = view::parse(text)?;
        let origins = self.origins(&shown)?;
        let kept: HashSet<_> = origins.iter().flatten().collect();
        let mut cells = Vec::new();
        for (shown, origin) in shown.iter().zip(&origins) {
            // What a removed cell printed may stay behind, and what a split one printed goes to its last part.
            let may_show = |index: &usize| *origin == Some(*index) || !kept.contains(index) || shown.number.is_none();
            let outputs = (0..self.cells.len()).filter(may_show).flat_map(|index| &self.cells[index].shown.output);
            let outputs: HashSet<_> = outputs.map(|line| line.trim()).chain([""]).collect();
            if let Some(line) = shown.output.iter().find(|line| !outputs.contains(line.trim())) {
                return Err(view::edited_output(line));
            }
            cells.push(match origin {
                Some(index) => self.changed(&self.cells[*index], &shown.source),
                None => self.new_cell(shown, cells.len()),
            });
        }
        let [before, between, after] = self.spacing();
        let list = if cells.is_empty() { "[]".into() } else { format!("{before}{}{after}", cells.join(&between)) };
        Ok([self.mark, &self.json[..self.list.start], &list, &self.json[self.list.end..]].concat().into())
    }

    /// The index that each of these cells had. Models renumber cells, so a source says more than a number.
    fn origins(&self, shown: &[Shown]) -> Result<Vec<Option<usize>>, Refusal> {
        let mut numbers = HashSet::new();
        if let Some(twice) = shown.iter().find(|cell| cell.number.is_some_and(|number| !numbers.insert(number))) {
            return Err(Refusal(format!(
                "Two cells would have the number {}. Give a new cell none, as in `[cell: {}]`.",
                twice.number.unwrap_or_default(),
                twice.kind
            )));
        }
        let ways: [fn(&Shown, &Shown) -> bool; 3] = [
            |old, new| old.number == new.number && old.source == new.source,
            |old, new| new.number.is_some() && old.source == new.source,
            |old, new| old.number == new.number,
        ];
        let mut origins = vec![None; shown.len()];
        let mut free: Vec<_> = (0..self.cells.len()).collect();
        for is_same in ways {
            for (new, origin) in shown.iter().zip(&mut origins).filter(|(_, origin)| origin.is_none()) {
                let mut olds = free.iter().map(|index| &self.cells[*index].shown);
                *origin = olds.position(|old| old.kind == new.kind && is_same(old, new)).map(|at| free.remove(at));
            }
        }
        Ok(origins)
    }

    /// What stands before the first cell, between two, and after the last.
    fn spacing(&self) -> [String; 3] {
        let (Some(first), Some(last)) = (self.cells.first(), self.cells.last()) else {
            let start = self.line_start(self.list.start);
            let inner = format!("{start}{}", start.trim_start_matches(['\r', '\n']));
            return [format!("[{inner}"), format!(",{inner}"), format!("{start}]")];
        };
        let before = &self.json[self.list.start..first.range.start];
        let between = self.cells.get(1).map(|second| self.json[first.range.end..second.range.start].to_owned());
        let between = between.unwrap_or_else(|| before.replacen('[', ",", 1));
        [before.into(), between, self.json[last.range.end..self.list.end].into()]
    }

    /// The line end before `offset`, with the indentation after it. Empty in a notebook of one line.
    fn line_start(&self, offset: usize) -> &str {
        let Some(end) = self.json[..offset].rfind('\n') else { return "" };
        let indent = self.json[end + 1..].bytes().take_while(|byte| b" \t".contains(byte)).count();
        &self.json[end - usize::from(self.json[..end].ends_with('\r'))..end + 1 + indent]
    }

    fn indent(&self) -> &str {
        self.line_start(self.list.start).trim_start_matches(['\r', '\n'])
    }

    fn changed(&self, cell: &Cell, source: &str) -> String {
        if source == cell.shown.source {
            return self.json[cell.range.clone()].into();
        }
        let written = match &cell.lines {
            None => json!(source).to_string(),
            Some(_) if source.is_empty() => "[]".into(),
            Some(old) => {
                let start = self.line_start(cell.source.start);
                // A line that stays keeps its escapes.
                let spelt = |line: &str| match old.iter().find(|(text, _)| text == line) {
                    Some((_, range)) => format!("{start}{}{}", self.indent(), &self.json[range.clone()]),
                    None => format!("{start}{}{}", self.indent(), json!(line)),
                };
                format!("[{}{start}]", source.split_inclusive('\n').map(spelt).collect::<Vec<_>>().join(","))
            }
        };
        [&self.json[cell.range.start..cell.source.start], &written, &self.json[cell.source.end..cell.range.end]]
            .concat()
    }

    /// With its keys in Jupyter's order.
    fn new_cell(&self, shown: &Shown, index: usize) -> String {
        let mut cell = json!({"cell_type": shown.kind});
        if shown.kind == "code" {
            cell["execution_count"] = Value::Null;
        }
        if self.has_ids {
            cell["id"] = format!("{:.8}", digest(&format!("{index} {} {}", shown.source, self.json))).into();
        }
        cell["metadata"] = json!({});
        if shown.kind == "code" {
            cell["outputs"] = json!([]);
        }
        cell["source"] = shown.source.split_inclusive('\n').collect();
        let start = format!("{}{}", self.line_start(self.list.start), self.indent());
        let pretty = format!("{cell:#}");
        let lines = pretty.lines().map(|line| {
            let text = line.trim_start_matches(' ');
            format!("{}{text}", self.indent().repeat((line.len() - text.len()) / 2))
        });
        lines.collect::<Vec<_>>().join(&start)
    }
}

fn range_of(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}
