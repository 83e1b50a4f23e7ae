//! ai_sdk
