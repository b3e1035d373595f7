model:
  - appraiseplm:appraiser
  - appraiseplm:appraiser,head=full
  - appraiseplm:appraiser,head=linear
  - appraiseplm:paper
tasks: [crowd_envent, crowd_envent_visible]
output_path: ../appraiseplm
