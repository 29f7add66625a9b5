use zcash_omr::ErrorCode;

/// The code of a failure that is not the caller's doing.
pub(crate) const INTERNAL: &str = "internal";

/// An error as it crosses the boundary.
#[derive(Debug)]
pub struct Failure {
    /// The name of an [`ErrorCode`], or `internal`.
    pub code: &'static str,
    /// The cause, for people.
    pub message: String,
}

/// The result of a call across the boundary.
pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub(crate) fn argument(message: impl ToString) -> Self {
        Self { code: ErrorCode::InvalidArgument.as_str(), message: message.to_string() }
    }

    /// A failure that is not the caller's doing.
    pub fn internal(message: impl ToString) -> Self {
        Self { code: INTERNAL, message: message.to_string() }
    }
}

impl From<zcash_omr::Error> for Failure {
    fn from(error: zcash_omr::Error) -> Self {
        Self { code: error.code().as_str(), message: error.to_string() }
    }
}
