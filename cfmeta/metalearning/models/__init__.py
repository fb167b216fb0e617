"""The metalearners. `cfmeta.metalearning.learners` names them."""
