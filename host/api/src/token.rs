use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

const PREFIX: &str = "heddle1_";

/// Proves its bearer to the host, and the host to its bearer: it also holds the digest of the host's certificate.
#[derive(Clone, PartialEq, Eq)]
pub struct Token {
    secret: [u8; 24],
    certificate: [u8; 32],
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("that is not a Heddle token: one begins with {PREFIX} and has 121 characters")]
pub struct MalformedToken;

impl Token {
    /// `certificate` is in DER.
    pub fn new(secret: [u8; 24], certificate: &[u8]) -> Self {
        Self { secret, certificate: Sha256::digest(certificate).into() }
    }

    /// What the host stores in its place. The secret is random, so a slow hash would add nothing.
    pub fn hash(&self) -> String {
        hex::encode(Sha256::digest(self.reveal()))
    }

    pub fn trusts(&self, certificate: &[u8]) -> bool {
        self.certificate == *Sha256::digest(certificate)
    }

    pub fn reveal(&self) -> String {
        format!("{PREFIX}{}_{}", hex::encode(self.secret), hex::encode(self.certificate))
    }
}

impl FromStr for Token {
    type Err = MalformedToken;

    fn from_str(text: &str) -> Result<Self, MalformedToken> {
        let parts = text.trim().strip_prefix(PREFIX).and_then(|rest| rest.split_once('_'));
        let (secret, certificate) = parts.ok_or(MalformedToken)?;
        Ok(Self {
            secret: hex::FromHex::from_hex(secret).map_err(|_| MalformedToken)?,
            certificate: hex::FromHex::from_hex(certificate).map_err(|_| MalformedToken)?,
        })
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Token(..)")
    }
}
