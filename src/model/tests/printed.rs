use super::*;
use crate::model::printed::recover;

const READ: &str = r#"{"name": "read", "arguments": {"path": "a"}}"#;

fn recovered(text: &str) -> (String, String) {
    let mut reply = Reply { text: text.into(), ..Reply::default() };
    recover(&mut reply, &tools(), &[]);
    (reply.text.clone(), calls(&reply))
}

#[test]
fn a_printed_call_comes_out_of_the_model_as_a_call() {
    let reply = reply_to(say(&format!("<tool_call>\n{READ}\n</tool_call>")));
    assert_eq!((reply.text.as_str(), calls(&reply).as_str()), ("", r#"read{"path":"a"}"#));
    assert_eq!(reply.calls[0].id, "call00000");
}

#[test]
fn clear_calls_are_read_in_the_common_forms() {
    for printed in [
        format!("<tool_call>{READ}</tool_call>\nThe file says 42."),
        format!("<tool_call>\n{READ}"),
        format!("[TOOL_CALLS] [{READ}]"),
        format!("<|python_tag|>{}", READ.replace("arguments", "parameters")),
        format!("```json\n{READ}\n```\n"),
        READ.into(),
        r#"<function=read>{"path": "a"}</function>"#.into(),
        "<tool_call>\n<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>".into(),
    ] {
        for lead in ["", "I will look.\n"] {
            assert_eq!(recovered(&format!("{lead}{printed}")), (lead.trim().into(), r#"read{"path":"a"}"#.into()));
        }
    }
}

#[test]
fn arguments_keep_their_types_and_may_hold_markers() {
    let elements = "<function=read><parameter=path>7</parameter><parameter=line>7</parameter></function>";
    assert_eq!(recovered(elements).1, r#"read{"path":"7","line":7}"#);
    let nested = r#"<tool_call>{"name": "read", "arguments": {"path": "` <function=list>{}"}}</tool_call>"#;
    let both = format!("{nested}<tool_call>{{\"name\": \"open\"}}</tool_call>");
    assert_eq!(recovered(&both).1, r#"read{"path":"` <function=list>{}"} open{}"#);
}

#[test]
fn an_unreadable_call_never_passes_for_the_last_word() {
    for (printed, expected) in [
        (r#"<tool_call>{"name": "read", "arguments": {"path": "a</tool_call>"#, "read!"),
        (r#"{"name": "read", "arguments": {"path": }}"#, "read!"),
        ("<function=read><parameter=path>a", "read!"),
        ("<tool_call>read(path='a')</tool_call>", "unnamed!"),
        (&format!("```json\n{READ}\n```\nThat should do it."), "read!"),
        (&format!("```json\n{READ}\n```\n```json\n{READ}\n```"), "read!"),
        (r#"Calling: {"tool": "read", "args": {}}"#, "read!"),
        (r#"<invoke name="read">"#, "read!"),
        ("Ok.<tool_call>read\n<arg_key>path</arg_key>", "read!"),
        ("[read(path='a')]", "read!"),
    ] {
        assert_eq!(recovered(printed).1, expected);
    }
}

#[test]
fn talk_about_calls_stays_text() {
    for text in [
        "The parser now handles <tool_call> tags.".into(),
        format!("It reads `<tool_call>{READ}</tool_call>`."),
        r#"{"name": "shop", "arguments": {}}"#.into(),
        r#"{"name": "read", "version": "1.0"}"#.into(),
        r#"{"name": "read", "description": "d", "parameters": {}}"#.into(),
        "```\n```".into(),
    ] {
        assert_eq!(recovered(&text), (text.clone(), String::new()));
    }
}

#[test]
fn a_call_in_thinking_is_not_made() {
    for opening in ["<think>", ""] {
        let reply =
            reply_to(say(&format!("{opening}Or <tool_call>{READ}</tool_call>? No.\n</think>\n\nRaise the rate")));
        assert_eq!((reply.text.as_str(), reply.calls.len()), ("Raise the rate", 0));
    }
}

#[test]
fn an_answer_that_quotes_the_tags_of_thinking_is_kept() {
    for text in ["Strip this:\n```\n</think>\n```\nDone.", "It prints\n<think>\nand\n</think>\nfirst."] {
        assert_eq!(reply_to(say(text)).text, text);
    }
}
