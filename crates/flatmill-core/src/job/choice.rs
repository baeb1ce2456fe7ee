//! A value that is one of a few words.

/// An enum that `choices!` declared.
pub trait Choice: Copy + 'static {
    const CHOICES: &'static [Self];

    /// Its word in a job.
    fn name(self) -> &'static str;

    /// What a form calls it.
    fn label(self) -> &'static str;
}

/// Declares an enum whose variants each have a word in a job and a label: `Lf = "lf" as "Line feed"`.
macro_rules! choices {
    (
        $(#[$attribute:meta])*
        pub enum $choice:ident {
            $($(#[$variant_attribute:meta])* $variant:ident = $name:literal as $label:literal,)+
        }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
        $(#[$attribute])*
        pub enum $choice {
            $($(#[$variant_attribute])* #[serde(rename = $name)] $variant,)+
        }

        impl $choice {
            pub const ALL: [$choice; [$($name),+].len()] = [$($choice::$variant),+];
        }

        impl $crate::job::choice::Choice for $choice {
            const CHOICES: &'static [$choice] = &$choice::ALL;

            fn name(self) -> &'static str {
                match self {
                    $($choice::$variant => $name,)+
                }
            }

            fn label(self) -> &'static str {
                match self {
                    $($choice::$variant => $label,)+
                }
            }
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str($crate::job::choice::Choice::name(*self))
            }
        }
    };
}

pub(super) use choices;
