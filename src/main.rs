// glibc grows each thread's heap a page at a time, which costs a system call for every file that is read.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lineup_lint::run()
}
