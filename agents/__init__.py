"""vecsim's learners. They use only its public API, and register as any third party's would."""
