actions:
  - name: ship
    critical: true
    entity: order_id
    expected_state: {status: shipped}
    window: 2m
