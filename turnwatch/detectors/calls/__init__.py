"""What did each call do?"""
