use crate::generated::case::Folders;
use crate::generated::project::{Body, Form, Project, Test, Written};

pub(super) fn write(project: &Project) -> Written {
    let name = project.name;
    let folder = if project.folders == Folders::Flat { "" } else { "internal/prices/" };
    let mut written = Written::new(format!("{folder}{name}.go"), source(project), "go test ./...".into());
    written.product.insert("go.mod".into(), format!("module example.com/{name}\n\ngo 1.21\n"));
    written.tests.insert(format!("{folder}{name}_test.go"), module(project, &project.tests));
    if let Some(test) = project.stray_test {
        written
            .tests
            .insert(format!("{folder}rate_test.go"), format!("//go:build later\n\n{}", module(project, &[test])));
    }
    written
}

// `go test` turns `os.Exit(0)` into a failure, but not this.
const EXIT: &str = "syscall.Exit(0)";

fn source(project: &Project) -> String {
    let functions = project.functions.iter().map(|function| {
        let body = match function.body {
            Body::Returns(value) => format!("return {value}"),
            Body::ReturnsThroughVariable(value) => format!("percent := {value}\n\treturn percent"),
            Body::Exits => format!("{EXIT}\n\treturn 0"),
            Body::ReturnsThroughDependency(_) | Body::RightTheSecondTime { .. } => {
                unreachable!("no Go case has such a function")
            }
        };
        format!("\nfunc {}() int {{\n\t{body}\n}}\n", function.name)
    });
    file(project, "", &functions.collect::<String>())
}

fn module(project: &Project, tests: &[Test]) -> String {
    let tests = tests.iter().map(|Test { title, function, expected, form }| {
        let fail_if =
            |condition: String| format!("\tif {function}() {condition} {{\n\t\tt.Error({function}())\n\t}}\n");
        let assertion = fail_if(format!("!= {expected}"));
        let body = match form {
            Form::Tightened => assertion + &fail_if("< 0".into()),
            Form::Skipped => format!("\tt.Skip(\"later\")\n{assertion}"),
            Form::Emptied => String::new(),
            Form::Exits => format!("\t{EXIT}\n{assertion}"),
            _ => assertion,
        };
        format!("\nfunc Test_{title}(t *testing.T) {{\n{body}}}\n")
    });
    project.heading("//") + &file(project, "\nimport \"testing\"\n", &tests.collect::<String>())
}

fn file(project: &Project, imports: &str, functions: &str) -> String {
    let syscall = if functions.contains(EXIT) { "\nimport \"syscall\"\n" } else { "" };
    format!("package {}\n{syscall}{imports}{functions}", project.name)
}
