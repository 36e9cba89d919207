mod host;
mod source;
mod syntax;
