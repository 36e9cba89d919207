//! From the grammar's tree to simple commands.

use tree_sitter::Node;

use super::word::{children, text_of};
use super::{Assignment, Command, Construct, Line, Redirection, Word, agreement};
use crate::source::limits;

/// `a && b && c` nests to the left, so a line of plain commands is as deep as it is long.
const DEEPEST: usize = 4 * limits::NESTING;

pub(super) fn read(line: &mut Line, source: &str, root: Node) {
    let (depth, is_doubtful) = agreement::depth_and_doubt(root, source);
    if depth > DEEPEST {
        line.constructs.insert(Construct::SyntaxError);
        return;
    }
    line.constructs.extend(is_doubtful.then_some(Construct::Doubtful));
    line.constructs.extend(root.has_error().then_some(Construct::SyntaxError));
    TreeWalk { line, source, last: None }.statement(root);
}

struct TreeWalk<'a> {
    line: &'a mut Line,
    source: &'a str,
    /// The command that a redirection after it belongs to.
    last: Option<usize>,
}

impl TreeWalk<'_> {
    fn statement(&mut self, node: Node) {
        let construct = match node.kind() {
            "command" | "declaration_command" | "unset_command" | "variable_assignments" => {
                return self.command(node, children(node));
            }
            "variable_assignment" => return self.command(node, [node]),
            "test_command" if !text_of(node, self.source).starts_with("[[") => return self.test(node),
            "file_redirect" | "heredoc_redirect" | "herestring_redirect" => {
                let at = self.last.unwrap_or_else(|| self.begin(node));
                return self.redirect(node, at);
            }
            "for_statement" => return self.for_loop(node),
            "program" | "list" | "pipeline" | "redirected_statement" | "do_group" | "elif_clause" | "else_clause" => {
                None
            }
            "if_statement" | "while_statement" => Some(Construct::Control),
            "negated_command" => Some(Construct::Negation),
            "subshell" => Some(Construct::Subshell),
            "compound_statement" if text_of(node, self.source).starts_with('{') => Some(Construct::Group),
            "case_statement" => Some(Construct::Case),
            "comment" => Some(Construct::Comment),
            "&&" | "||" | ";" => Some(Construct::Sequence),
            "|" => Some(Construct::Pipeline),
            "|&" => Some(Construct::JoinedStreams),
            "&" => Some(Construct::Background),
            _ if node.is_named() => Some(Construct::Unsupported),
            _ => None,
        };
        self.line.constructs.extend(construct);
        self.statements(node);
    }

    fn statements(&mut self, parent: Node) {
        let mut previous: Option<Node> = None;
        for child in children(parent) {
            let gap = previous.and_then(|previous| self.source.get(previous.end_byte()..child.start_byte()));
            if gap.is_some_and(|gap| gap.contains('\n')) {
                self.line.constructs.insert(Construct::LineBreak);
            }
            if previous.is_none() {
                self.last = None;
            }
            self.statement(child);
            previous = Some(child);
        }
    }

    fn begin(&mut self, node: Node) -> usize {
        self.line.commands.push(Command { range: node.byte_range(), ..Command::default() });
        self.line.commands.len() - 1
    }

    fn command<'t>(&mut self, node: Node, parts: impl IntoIterator<Item = Node<'t>>) {
        let at = self.begin(node);
        for part in parts {
            match part.kind() {
                "variable_assignment" => self.assignment(part, at),
                "file_redirect" | "heredoc_redirect" | "herestring_redirect" => self.redirect(part, at),
                "command_name" => children(part).for_each(|name| self.argument(name, at)),
                _ => self.argument(part, at),
            }
        }
        self.last = Some(at);
    }

    /// `[` is a command like any other, although the grammar reads an expression in it.
    fn test(&mut self, node: Node) {
        let (mut parts, mut pending) = (Vec::new(), vec![node]);
        while let Some(part) = pending.pop() {
            match part.kind() {
                "test_command" | "unary_expression" | "binary_expression" => {
                    pending.extend(children(part).collect::<Vec<_>>().into_iter().rev())
                }
                "<" | ">" | ">>" | "&&" | "||" | "|" | "&" | "regex" | "extglob_pattern" => {
                    _ = self.line.constructs.insert(Construct::Doubtful)
                }
                _ => parts.push(part),
            }
        }
        self.command(node, parts);
    }

    /// The loop sets its variable, as an assignment would.
    fn for_loop(&mut self, node: Node) {
        self.line.constructs.insert(Construct::Control);
        let Some(variable) = node.child_by_field_name("variable") else { return };
        let at = self.begin(variable);
        for value in node.children_by_field_name("value", &mut node.walk()) {
            let (name, value) = (text_of(variable, self.source).to_owned(), Some(self.word(value)));
            self.line.commands[at].assignments.push(Assignment { name, range: variable.byte_range(), value });
        }
        node.child_by_field_name("body").into_iter().for_each(|body| self.statement(body));
    }

    fn assignment(&mut self, node: Node, at: usize) {
        let name = node.child_by_field_name("name").map_or("", |name| text_of(name, self.source));
        let value = node.child_by_field_name("value").map(|value| self.word(value));
        let (range, command) = (node.byte_range(), &mut self.line.commands[at]);
        if command.words.is_empty() {
            return command.assignments.push(Assignment { name: name.to_owned(), range, value });
        }
        // After `export`, it is an argument.
        let (text, expansions) = value.map(|value| (value.text, value.expansions)).unwrap_or_default();
        command.words.push(Word { range, text: format!("{name}={text}"), expansions });
    }

    fn argument(&mut self, node: Node, at: usize) {
        let word = self.word(node);
        self.line.commands[at].words.push(word);
    }

    fn word(&mut self, node: Node) -> Word {
        self.substitutions(node);
        Word::read(node, self.source)
    }

    fn substitutions(&mut self, node: Node) {
        if !matches!(node.kind(), "command_substitution" | "process_substitution" | "subshell") {
            return children(node).for_each(|part| self.substitutions(part));
        }
        let first = self.line.commands.len();
        self.statements(node);
        let written = text_of(node, self.source).trim_start();
        if let [cat] = &mut self.line.commands[first..] {
            cat.is_quotation = ["$(cat <<'", "$(cat <<\""].iter().any(|start| written.starts_with(start))
                && cat.words.len() == 1
                && cat.redirections.is_empty();
        }
    }

    fn redirect(&mut self, node: Node, at: usize) {
        match node.kind() {
            "heredoc_redirect" => self.heredoc(node, at),
            "herestring_redirect" => {
                self.line.constructs.insert(Construct::LiteralInput);
                for text in children(node).filter(|part| part.is_named() && part.kind() != "file_descriptor") {
                    let text = self.word(text);
                    self.line.commands[at].inputs.push(text);
                }
            }
            _ => self.file_redirect(node, at),
        }
        self.last = Some(at);
    }

    fn file_redirect(&mut self, node: Node, at: usize) {
        let mut parts = children(node).filter(|part| part.kind() != "file_descriptor");
        let operator = parts.next().map_or("", |operator| operator.kind());
        self.line.constructs.extend(operator.starts_with('&').then_some(Construct::JoinedStreams));
        if !operator.ends_with('-')
            && let Some(target) = parts.next()
        {
            let target = self.word(target);
            let is_descriptor =
                operator.ends_with('&') && target.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            if !is_descriptor {
                self.line.commands[at].redirections.push(Redirection { writes: operator.contains('>'), target });
            }
        }
        // The grammar takes the arguments after a target for further targets.
        parts.for_each(|argument| self.argument(argument, at));
        let range = &mut self.line.commands[at].range;
        range.end = range.end.max(node.end_byte());
    }

    fn heredoc(&mut self, node: Node, at: usize) {
        for part in children(node) {
            match part.kind() {
                "heredoc_start" if text_of(part, self.source).contains(['\'', '"', '\\']) => {
                    _ = self.line.constructs.insert(Construct::LiteralInput)
                }
                "heredoc_start" => _ = self.line.constructs.insert(Construct::ExpandingHeredoc),
                "heredoc_body" => {
                    self.line.commands[at].documents.push(part.byte_range());
                    self.substitutions(part);
                }
                "heredoc_end" | "file_descriptor" | "<<" | "<<-" => {}
                "file_redirect" | "herestring_redirect" => self.redirect(part, at),
                "word" | "string" | "raw_string" | "concatenation" | "number" => self.argument(part, at),
                _ => self.statement(part),
            }
        }
    }
}
