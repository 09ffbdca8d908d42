import sys

from shapesieve.cli import main

sys.exit(main())
