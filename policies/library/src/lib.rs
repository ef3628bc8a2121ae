//! Each policy is a file in `components/`.
