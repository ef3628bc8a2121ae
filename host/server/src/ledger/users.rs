use serde::{Deserialize, Serialize};

use super::RunAs;

/// Above the ranges that systemd and container managers hand out, and below 2³¹, which some programs take as negative.
pub const FIRST_ANONYMOUS_ID: u32 = 0x7100_0000;

/// Someone whom an administrator has admitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub role: Role,
    pub run_as: RunAs,
    pub groups: Vec<String>,
    pub token_hash: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Administrator,
    Submitter,
    Agent,
    /// Confined to the subtree at this path.
    Tenant(String),
}
