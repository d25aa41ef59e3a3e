"""Write the example's inputs: a built-in model, a better one to replace it, and five spectra."""

import latentfit as lf

data = lf.load_tecator()
lf.calibrate(data).export("factory.h")
calibration = lf.calibrate(data, preprocess=[lf.SNV(), lf.SavGol(11, deriv=1)])
calibration.export("update.lfm")
data.X[:5].astype("<f4").tofile("spectra.bin")
print(calibration.diagnose(data.X[:5]))
