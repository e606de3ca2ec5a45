mod bundles;
mod rb_11_goop;
mod rb_12_honesty;
mod tampering;
mod whole_ledger;
mod world;
