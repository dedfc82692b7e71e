"""What does the text claim?"""
