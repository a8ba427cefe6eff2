"""The level-set methods as published: Kim et al.'s descent, and Erdil et al.'s sampler."""
