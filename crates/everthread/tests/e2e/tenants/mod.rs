//! Tenants: whose data a caller reaches.

mod adoption;
mod approvers;
mod every_route;
mod sign_in;
