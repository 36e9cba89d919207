use memchr::memmem;

/// Text in which `*` stands for any text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Wildcard {
    /// What lies between the stars. There is at least one.
    pieces: Vec<String>,
}

impl Wildcard {
    /// `\*` is a star itself.
    pub fn new(pattern: &str) -> Self {
        let mut pieces: Vec<String> = Vec::new();
        let mut continues = false;
        for piece in pattern.split('*') {
            match pieces.last_mut() {
                Some(last) if continues => {
                    last.pop();
                    last.extend(["*", piece]);
                }
                _ => pieces.push(piece.to_owned()),
            }
            continues = piece.ends_with('\\');
        }
        Self { pieces }
    }

    pub fn exactly(text: &str) -> Self {
        Self { pieces: vec![text.to_owned()] }
    }

    pub fn is_exact(&self) -> bool {
        self.pieces.len() == 1
    }

    /// What every match starts with.
    pub fn prefix(&self) -> &str {
        self.pieces.first().map_or("", String::as_str)
    }

    /// The plain text that is in every match.
    pub fn literals(&self) -> Vec<&str> {
        self.pieces.iter().map(String::as_str).collect()
    }

    /// Taking each piece at its first place is never wrong, so nothing is tried twice.
    pub fn matches(&self, text: &str) -> bool {
        let [first, middle @ .., last] = self.pieces.as_slice() else { return text == self.prefix() };
        let Some(inside) = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str())) else {
            return false;
        };
        let after = |rest: &'_ [u8], piece: &String| memmem::find(rest, piece.as_bytes()).map(|at| at + piece.len());
        middle.iter().try_fold(inside.as_bytes(), |rest, piece| rest.get(after(rest, piece)?..)).is_some()
    }

    /// One text that it matches.
    pub fn sample(&self) -> String {
        self.pieces.join("x")
    }

    /// `star` is the expression for what a star may stand for.
    pub fn regex(&self, star: &str) -> String {
        self.pieces.iter().map(|piece| super::literal(piece)).collect::<Vec<_>>().join(star)
    }
}
