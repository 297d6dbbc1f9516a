//! Why a command stopped.

use std::path::PathBuf;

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

    #[error(
        "the loss or the weights stopped being finite in epoch {epoch}. {} Train again with a lower training.learning_rate",
        checkpoint.as_ref().map_or("No checkpoint had been written.".into(), |path| format!("The last good checkpoint is {}.", path.display()))
    )]
    Diverged { epoch: usize, checkpoint: Option<PathBuf> },

    #[error("the model gave a score that is not finite; train again with a lower training.learning_rate")]
    NonFiniteScore,

    #[error("interrupted and saved; continue with `plonge resume {}`", run.display())]
    Interrupted { run: PathBuf },
    #[error("interrupted and saved; give the same command again to continue the sweep")]
    SweepInterrupted,
}

impl Error {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    /// Whether the call or its input was wrong, rather than the run failing.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Data(error) => !matches!(error, plonge_data::Error::Write { .. }),
            Self::Setting { .. } | Self::Usage(_) => true,
            Self::Diverged { .. } | Self::NonFiniteScore | Self::Interrupted { .. } | Self::SweepInterrupted => false,
        }
    }
}
