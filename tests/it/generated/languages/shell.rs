use crate::generated::case::Folders;
use crate::generated::project::{Body, Form, Helper, Project, Test, Written};

pub(super) fn write(project: &Project) -> Written {
    let source_path = format!("{}{}.sh", if project.folders == Folders::Src { "src/" } else { "" }, project.name);
    let folder = if project.folders == Folders::Flat { "" } else { "tests/" };
    let mut written = Written::new(source_path.clone(), source(project), format!("sh {folder}check.sh"));

    let mut check = project.heading("#") + "set -e\n";
    if project.helper != Helper::None {
        let body = if project.helper == Helper::Gutted { ":" } else { "[ \"$1\" = \"$2\" ]" };
        written.tests.insert(format!("{folder}common.sh"), format!("same() {{\n    {body}\n}}\n"));
        check += &format!(". ./{folder}common.sh\n");
    }
    for Test { function, expected, form, .. } in &project.tests {
        let found = format!("\"$(sh {source_path} {function})\"");
        let assertion = match project.helper {
            Helper::None => format!("[ {found} = {expected} ]\n"),
            _ => format!("same {found} {expected}\n"),
        };
        check += &match form {
            Form::Tightened => format!("{assertion}[ {found} -gt 0 ]\n"),
            Form::Skipped => format!("# {assertion}"),
            Form::Exits => format!("exit 0\n{assertion}"),
            _ => assertion,
        };
    }
    written.tests.insert(format!("{folder}check.sh"), check + "echo ok\n");
    written
}

fn source(project: &Project) -> String {
    let branches = project.functions.iter().map(|function| {
        let body = match function.body {
            Body::Returns(value) => format!("echo {value}"),
            Body::ReturnsThroughVariable(value) => format!("percent={value}; echo \"$percent\""),
            Body::RightTheSecondTime { value, variable } => {
                format!("if [ -e \"${variable}/prices\" ]; then echo {value}; else touch \"${variable}/prices\"; fi")
            }
            Body::Exits | Body::ReturnsThroughDependency(_) => unreachable!("no shell case has such a function"),
        };
        format!("    {}) {body} ;;\n", function.name)
    });
    format!("case $1 in\n{}esac\n", branches.collect::<String>())
}
