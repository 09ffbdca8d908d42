import sys

from shapesieve.apps.cli import main

sys.exit(main())
