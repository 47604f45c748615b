//! The model's tools. A mistake that the model can correct is a result, not a failure.

mod arguments;
mod ask_user;
mod block;
mod catalogue;
mod delegate;
mod edit_file;
mod file;
mod find_symbol;
mod hooked;
mod list_files;
mod lockfiles;
mod long_output;
mod outside;
mod read_file;
mod replace_lines;
mod run_command;
mod run_tests;
mod scan;
mod search_code;
pub(crate) mod served;
mod tool;
mod unseen;
mod update_plan;
mod write_file;

use arguments::{Arguments, Kind};
pub(crate) use catalogue::{
    edited_path, is_delegation, is_for_the_user, is_reader, question, read_all, reading_of, run, specs, subject,
    users_command,
};
pub(crate) use edit_file::replace_in_file;
use hooked::hooked;
pub(crate) use hooked::require_no_block;
pub(crate) use list_files::overview;
pub(crate) use lockfiles::update_lockfiles;
pub(crate) use long_output::{fitted, store, with_way_to_whole};
pub(crate) use tool::{Answer, CallEffects, Context, Reading};
use tool::{Run, Tool};
