"""Using an algorithm: fitting it on all the data, saving it, and answering under the real ids."""
