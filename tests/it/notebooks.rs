//! A notebook is read, searched and edited as cells.

use serde_json::{Value, json};

use crate::kit::*;

/// As Jupyter saves it, but for the escape, which other writers leave.
const SALES: &str = r##"{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "a",
   "metadata": {},
   "source": "# Sales"
  },
  {
   "cell_type": "code",
   "execution_count": 7,
   "id": "b",
   "metadata": {"tags": ["keep"]},
   "outputs": [
    {"output_type": "stream", "name": "stdout", "text": ["total 1.50\n"]},
    {"output_type": "display_data", "metadata": {}, "data": {"image/png": "iVBORtitle", "text/plain": "<Figure>"}}
   ],
   "source": [
    "shop = \"Caf\u00e9\"\n",
    "title = \"Sales\"\n",
    "show(title)"
   ]
  }
 ],
 "metadata": {"scale": 1.50, "kernel": "python2"},
 "nbformat": 4,
 "nbformat_minor": 5
}
"##;
const PATH: &str = "sales.ipynb";

/// The notebook after these steps, and the world that has their answers.
#[track_caller]
fn after(notebook: &str, steps: impl IntoIterator<Item = Reply>) -> (String, World) {
    let world = World::shop_with(&[(PATH, notebook)]);
    world.model.script(steps.into_iter().chain([fix()]));
    (world.committed(&world.task(&[]).ends("verified"), PATH), world)
}

#[test]
fn a_read_and_a_search_show_cells_with_the_same_line_numbers() {
    let (_, world) = after(SALES, [read(PATH), call("search_code", json!({"query": "title = \"Sales\""}))]);
    let cells = "1\t[cell 1: markdown]\n2\t# Sales\n3\t[cell 2: code]\n4\tshop = \"Café\"\n5\ttitle = \"Sales\"\n\
        6\tshow(title)\n7\t[output]\n8\t| total 1.50\n9\t| (image/png, not shown)";
    assert_eq!(world.model.told(0).trim(), cells);
    assert_mentions(&world.model.told(1), &["5:title = \"Sales\""]);
    assert_omits(&world.model.everything_sent(), &["iVBOR"]);
}

#[test]
fn the_first_request_names_a_notebook_without_the_lines_of_its_json() {
    let (_, world) = after(&SALES.replace("show(title)", "diwali_promotion_discount(title)"), []);
    assert_mentions(&world.model.briefing(), &["sales.ipynb: a notebook"]);
    assert_omits(&world.model.briefing(), &["cell_type"]);
}

#[test]
fn an_edit_changes_its_lines_and_no_other_byte() {
    for notebook in [SALES.to_owned(), SALES.replace('\n', "\r\n"), SALES.lines().map(str::trim).collect()] {
        let by_number =
            call("replace_lines", json!({"path": PATH, "start_line": 2, "end_line": 2, "content": "# Lamps"}));
        let steps =
            [edit(PATH, "title = \"Sales\"", "title = \"Diwali\""), by_number, edit(PATH, "python2", "python3")];
        let expected =
            notebook.replace("\\\"Sales", "\\\"Diwali").replace("# Sales", "# Lamps").replace("python2", "python3");
        assert_eq!(after(&notebook, steps).0, expected);
    }
}

#[test]
fn cells_are_added_and_removed_and_a_new_notebook_is_written_as_cells() {
    let steps = [edit(PATH, "[cell 1: markdown]\n# Sales\n", "[cell: code]\nimport math\nmath.pi\n")];
    let (notebook, _) = after(SALES, steps);
    let cells = serde_json::from_str::<Value>(&notebook).unwrap()["cells"].take();
    assert_eq!(json!([cells[0]["source"], cells[0]["outputs"]]), json!([["import math\n", "math.pi"], []]));
    assert!(cells[0]["id"].is_string() && notebook.starts_with("{\n \"cells\": [\n  {\n   \"cell_type\": \"code\",\n"));
    assert!(notebook.ends_with(&SALES[SALES.find("  },\n").unwrap()..]), "{notebook}");

    let world = World::shop();
    world.model.script([write(PATH, "[cell: markdown]\n# New\n"), fix()]);
    let written: Value = serde_json::from_str(&world.committed(&world.task(&[]).ends("verified"), PATH)).unwrap();
    assert_eq!(json!([written["nbformat"], written["cells"][0]["source"]]), json!([4, ["# New"]]));
}

#[test]
fn a_renumbered_cell_keeps_its_own_outputs_and_a_match_in_them_is_none() {
    let steps = [
        edit(PATH, "[cell 2: code]", "[cell 2: code]\ntotal = 0\n[cell 3: code]"),
        call("edit_file", json!({"path": PATH, "old_string": "total", "new_string": "sum", "replace_all": true})),
    ];
    let cells = serde_json::from_str::<Value>(&after(SALES, steps).0).unwrap()["cells"].take();
    assert_eq!(json!([cells[1]["source"], cells[1]["outputs"]]), json!([["sum = 0"], []]));
    assert_eq!(json!([cells[2]["id"], cells[2]["outputs"][0]["text"]]), json!(["b", ["total 1.50\n"]]));
    assert_mentions(&after("", [write(PATH, "[cell: code]\n1\n")]).0, &["nbformat"]);
}

#[test]
fn what_would_be_lost_is_refused() {
    let steps = [
        edit(PATH, "not shown)\n", "not shown)\nprint(1)\n"),
        edit(PATH, "show(title)\n", "show(title)\n[cell 2: code]\nagain()\n"),
        write(PATH, "print(1)\n"),
        write(PATH, r#"{"cells": [], "nbformat": 4}"#),
        edit(PATH, "# Sales", "# Sales\n[cell: python]\nimport math"),
    ];
    let (notebook, world) = after(SALES, steps);
    assert_eq!(notebook, SALES);
    for (step, why) in ["would be lost: print(1)", "number 2", "in no cell", "lose its outputs", "not a cell's heading"]
        .into_iter()
        .enumerate()
    {
        assert_mentions(&world.model.told(step), &[why]);
    }
}
