//! Why a command stopped.

use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Data(#[from] plonge_data::Error),

    /// A setting that is unknown or out of range. One from a file is a [`plonge_data::Error::Input`], with its line.
    #[error("{key}: {problem}")]
    Setting { key: String, problem: String },
    /// A call that cannot be carried out, with the next step.
    #[error("{0}")]
    Usage(String),
    /// A call that was refused because of a file, a folder or a device. Each interface words the advice in its own terms.
    #[error("{problem}; {advice}")]
    Refused { problem: String, advice: Advice },
    /// A question, a set of vectors or a picture that this kind of model does not have.
    #[error("{0}")]
    Unsupported(String),

    #[error(
        "the loss or the weights stopped being finite in epoch {epoch}. {} Train again with a lower training.learning_rate",
        checkpoint.as_ref().map_or("No checkpoint had been written.".into(), |path| format!("The last good checkpoint is {}.", path.display()))
    )]
    Diverged { epoch: usize, checkpoint: Option<PathBuf> },

    #[error("the model gave a score that is not finite; train again with a lower training.learning_rate")]
    NonFiniteScore,

    #[error("a device gives other figures than the CPU; do not train on it, and report this table")]
    Disagreement,

    /// The path is empty for a training in memory, which keeps nothing.
    #[error("interrupted{}", if run.as_os_str().is_empty() { String::new() } else { format!(" and saved; resume {}", run.display()) })]
    Interrupted { run: PathBuf },
    #[error("interrupted and saved; run the sweep again to continue it")]
    SweepInterrupted,
}

/// The next step after a refusal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Advice {
    #[error("choose another destination")]
    OtherDestination,
    #[error("give a destination that ends in {}", .0.join(" or "))]
    Ending(Vec<String>),
    #[error("choose the device cpu")]
    Cpu,
    #[error("resume it")]
    Resume(PathBuf),
    #[error("resume it, choose another destination, or overwrite it")]
    ResumeOrOverwrite(PathBuf),
}

impl Error {
    pub fn refused(problem: impl Into<String>, advice: Advice) -> Self {
        Self::Refused { problem: problem.into(), advice }
    }

    /// Refuses to write at `path`.
    pub fn bad_destination(path: &Path, problem: &str) -> Self {
        Self::refused(format!("{} {problem}", path.display()), Advice::OtherDestination)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    /// Whether the call or its input was wrong, rather than the run failing.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Data(error) => !matches!(error, plonge_data::Error::Write { .. }),
            Self::Setting { .. } | Self::Usage(_) | Self::Refused { .. } | Self::Unsupported(_) => true,
            Self::Diverged { .. }
            | Self::NonFiniteScore
            | Self::Disagreement
            | Self::Interrupted { .. }
            | Self::SweepInterrupted => false,
        }
    }
}
