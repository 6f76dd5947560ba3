"""`python -m modeling_siamesebert.cli`, which is how `accelerate launch -m` starts a command."""

from modeling_siamesebert.cli import main

raise SystemExit(main())
