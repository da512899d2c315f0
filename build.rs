//! Sets `cfg(optimized)`, under which the kernels force their inlining.
//!
//! A kernel is only vector code if all of it is inlined into the function that enables its
//! instruction set. Without an optimizer to fold what is inlined, that takes rustc over 12 GB and
//! gives frames that overflow a thread's stack. A dependency cannot choose its own profile, so it
//! has to ask.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimized)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| !["0", "1"].contains(&level.as_str())) {
        println!("cargo::rustc-cfg=optimized");
    }
}
