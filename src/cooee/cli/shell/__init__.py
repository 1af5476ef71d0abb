"""Having a typed agent start under cooee: the `lines`, their `files`, and a `check`."""
