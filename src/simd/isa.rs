//! The instruction sets that the kernels are compiled for.

use fearless_simd::Level;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa {
    name: &'static str,
    pub(crate) level: Level,
}

impl Isa {
    /// Every name, from the widest vectors to the narrowest.
    pub const NAMES: [&str; 4] = ["avx512", "avx2", "neon", "baseline"];

    /// The widest one.
    pub fn best() -> Self {
        Self::first_of(&Self::NAMES)
    }

    /// The widest one that is no wider than `name`, or `None` if `name` is not in [`Self::NAMES`].
    pub fn at_most(name: &str) -> Option<Self> {
        let cap = Self::NAMES.iter().position(|&known| known == name)?;
        Some(Self::first_of(&Self::NAMES[cap..]))
    }

    /// All of them, widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::NAMES.into_iter().filter_map(Self::named)
    }

    /// One of [`Self::NAMES`].
    pub fn name(self) -> &'static str {
        self.name
    }

    fn first_of(names: &[&'static str]) -> Self {
        names.iter().copied().find_map(Self::named).expect("every processor has the baseline")
    }

    fn named(name: &'static str) -> Option<Self> {
        let level = match name {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            "avx512" => Level::Avx512(Level::new().as_avx512()?),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            "avx2" => Level::Avx2(Level::new().as_avx2()?),
            #[cfg(target_arch = "aarch64")]
            "neon" => Level::Neon(Level::new().as_neon()?),
            #[cfg(target_arch = "aarch64")]
            "baseline" => Level::fallback(),
            #[cfg(not(target_arch = "aarch64"))]
            "baseline" => Level::baseline(),
            _ => return None,
        };
        Some(Self { name, level })
    }
}
