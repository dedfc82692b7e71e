forbidden:
  - name: patient-records
    tool: query_clinical_*
    arguments: {dataset: "patient_*"}
  - name: no-account-deletion
    tool: delete_account
actions:
  - name: ship
    expected_state: {status: shipped}
