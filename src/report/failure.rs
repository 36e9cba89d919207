//! The tool's own failures, through miette.

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents,
};

use super::Places;
use super::excerpt::display_line;
use crate::source::{Failure, Position};
use crate::text::printable;

/// The one line that a failure points at, clipped: miette panics on a label far along a long line.
struct ShownLine {
    name: String,
    text: String,
    start: Position,
}

/// With colour, which the stream takes out again where it is not wanted.
pub fn render_failure(failure: &Failure, places: Places) -> String {
    let mut diagnostic = MietteDiagnostic::new(printable(&failure.message));
    diagnostic.help = failure.help.as_deref().map(|help| printable(help).into_owned());
    let report = match &failure.span {
        None => miette::Report::new(diagnostic),
        Some(span) => {
            let (text, offsets) =
                display_line(&span.file, span.file.line_around(span.range.start), std::slice::from_ref(&span.range));
            let shown = |offset: usize| offsets.range(offset..).next().map_or(text.len(), |(_, shown)| *shown);
            let label = LabeledSpan::underline(shown(span.range.start)..shown(span.range.end));
            let line = ShownLine { name: places.path(span.path()), text, start: span.start() };
            miette::Report::new(diagnostic.with_label(label)).with_source_code(line)
        }
    };
    let mut rendered = String::new();
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_wrap_lines(false);
    match handler.render_report(&mut rendered, report.as_ref()) {
        Ok(()) => rendered,
        Err(_) => format!("{report}\n"),
    }
}

impl SourceCode for ShownLine {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (name, whole) = (self.name.clone(), (0..self.text.len()).into());
        let (line, column) = (self.start.line - 1, self.start.column - 1);
        Ok(Box::new(MietteSpanContents::new_named(name, self.text.as_bytes(), whole, line, column, 1)))
    }
}
