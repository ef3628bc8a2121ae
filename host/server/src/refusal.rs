use tonic::{Code, Status};

/// Why the host will not do what it was asked, in words for whoever asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The request is wrong in itself.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Exists(String),
    #[error("{0}")]
    Unauthenticated(String),
    #[error("{0}")]
    Denied(String),
    /// There is no such call.
    #[error("{0}")]
    Unknown(String),
    /// Not as things stand.
    #[error("{0}")]
    Conflict(String),
    /// A limit or a quota.
    #[error("{0}")]
    Exhausted(String),
    /// Worth trying again as it is.
    #[error("{0}")]
    Unavailable(String),
}

impl Refusal {
    pub fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub fn no_such(kind: &str, name: impl std::fmt::Display) -> Self {
        Self::NotFound(format!("there is no {kind} {:.200}", name.to_string()))
    }
}

impl From<heddle_core::Rejection> for Refusal {
    fn from(rejection: heddle_core::Rejection) -> Self {
        use heddle_config::Rejection::{NoAccess, PriorityDenied, UnknownQueue};
        use heddle_core::Rejection::{ClusterFull, Placement, QueueFull, UserFull};
        let words = format!("the app is refused: {rejection}");
        match rejection {
            Placement(NoAccess { .. } | PriorityDenied { .. }) => Self::Denied(words),
            Placement(UnknownQueue(_)) => {
                Self::Invalid(format!("{words}; `heddle queues` lists those that it can name"))
            }
            ClusterFull(_) | QueueFull { .. } | UserFull { .. } => Self::Exhausted(words),
            _ => Self::Invalid(words),
        }
    }
}

impl From<heddle_core::InvalidRequest> for Refusal {
    fn from(fault: heddle_core::InvalidRequest) -> Self {
        Self::Invalid(format!("the app {fault}"))
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal {
            Refusal::Invalid(_) => Code::InvalidArgument,
            Refusal::NotFound(_) => Code::NotFound,
            Refusal::Exists(_) => Code::AlreadyExists,
            Refusal::Unauthenticated(_) => Code::Unauthenticated,
            Refusal::Unknown(_) => Code::Unimplemented,
            Refusal::Denied(_) => Code::PermissionDenied,
            Refusal::Conflict(_) => Code::FailedPrecondition,
            Refusal::Exhausted(_) => Code::ResourceExhausted,
            Refusal::Unavailable(_) => Code::Unavailable,
        };
        // The message travels in a header, and clients drop a connection whose headers are large.
        Self::new(code, format!("{:.2000}", refusal.to_string()))
    }
}
