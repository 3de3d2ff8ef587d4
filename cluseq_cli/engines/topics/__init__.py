"""The rule of saved topics. They are learnt in the package `stc`."""
