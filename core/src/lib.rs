//! The backend interface of anywarp.
