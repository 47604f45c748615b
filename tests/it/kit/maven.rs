//! The parts of a `pom.xml`.

/// Compiles for Java 11, and tests with JUnit 4.
pub(crate) const WITH_JUNIT: &str = "<properties><maven.compiler.source>11</maven.compiler.source>\
    <maven.compiler.target>11</maven.compiler.target></properties><dependencies><dependency>\
    <groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>";

pub(crate) fn coordinates(artifact: &str) -> String {
    format!("<groupId>shop</groupId><artifactId>{artifact}</artifactId><version>1</version>")
}

pub(crate) fn pom(artifact: &str, rest: &str) -> String {
    format!("<project><modelVersion>4.0.0</modelVersion>{}{rest}</project>", coordinates(artifact))
}
