import sys

from cooee.cli.main import main

sys.exit(main())
