mod source;
mod syntax;
