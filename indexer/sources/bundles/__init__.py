"""Files that hold pages with their resources and are read whole: MHTML and HAR."""
